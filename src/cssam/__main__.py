from cssam.cli.main import main

main()
