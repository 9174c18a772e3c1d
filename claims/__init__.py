"""The shipped claims, a file a group, numbered so that the cheapest run first."""
