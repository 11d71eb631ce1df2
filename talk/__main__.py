from talk.cli import main

main()
