"""Drawing results. The modules here hold the words and colours that every medium shares."""
