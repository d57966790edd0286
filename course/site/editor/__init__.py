"""Building the editor of a lesson's page. What runs there is in `site/editor/` and `course/site/inside/`."""
