from tokviz.cli import command

command()
