"""Builds the editor of a lesson's page. The browser's code is in site/editor/ and course/site/in_browser/."""
