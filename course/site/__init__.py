"""Builds the course as a website. docs/site.md describes how a build works."""
