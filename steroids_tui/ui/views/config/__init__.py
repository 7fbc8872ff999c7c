"""The Config view: a form made from the schema. No setting is named in here."""
