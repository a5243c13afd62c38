from marginlab.app.cli import main

main()
