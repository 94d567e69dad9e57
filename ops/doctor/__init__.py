"""`auslese doctor`: checks that say what is wrong and how to mend it, and mend nothing themselves."""
