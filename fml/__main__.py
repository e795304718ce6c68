from fml.cli import main

main()
