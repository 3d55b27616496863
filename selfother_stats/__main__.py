from selfother_stats.cli import main

main()
