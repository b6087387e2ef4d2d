from yizhan.cli.main import main

main()
