from ros_adds.cli.main import main

raise SystemExit(main())
