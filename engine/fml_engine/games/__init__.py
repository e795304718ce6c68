"""The games that come with fml: NAME.txt, with its levels NAME_lvlK.txt beside it."""
