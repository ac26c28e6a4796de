"""A job for every public function and command, at any number of rows."""
