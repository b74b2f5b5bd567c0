"""What the server keeps for one browser tab, and who that tab may be."""
