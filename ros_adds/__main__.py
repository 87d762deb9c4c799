from ros_adds.cli.main import main

if __name__ == "__main__":  # and not a study's worker
    raise SystemExit(main())
