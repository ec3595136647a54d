"""Reading and tidying text: sentences, languages, a message's form, secrets, Markdown."""
