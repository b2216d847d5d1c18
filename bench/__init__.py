"""Times decant against its peers on seeded data; see `./dev bench --help`."""
