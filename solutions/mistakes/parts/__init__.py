"""The longer lists of mistakes, and those that several exercises share."""
