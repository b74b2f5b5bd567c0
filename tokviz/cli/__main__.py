from tokviz.cli import main

main()
