from chambers_cli.main import main

main()
