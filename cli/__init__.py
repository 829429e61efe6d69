"""The command line. Each command has a file, in which it parses its flags, calls the library and prints."""
