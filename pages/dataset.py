from tokviz.ui.frame import show

show("dataset")
