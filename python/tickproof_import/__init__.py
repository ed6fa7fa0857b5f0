"""Turns a Regelum program into `.phase` source."""
