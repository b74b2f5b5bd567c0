from tokviz.ui.frame import show

show("fix_padding")
