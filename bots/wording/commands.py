"""What members are told by commands and buttons. `wording` in the settings overrides any line."""

from bots.wording.chapter import Chapter


class CommandLines(Chapter):
    """The replies and labels of `/walkon`, and of buttons."""

    only_admins: str = "Only admins can do that."
    only_staff: str = "Only staff can do that."
    only_asker: str = "That button is for the person who asked."
    button_expired: str = "That button no longer works. Please ask again."
    no_longer_allowed: str = "That is limited to a role that you do not have now."
    button_used: str = "That has already been done."
    command_failed: str = "Something went wrong. Please try again; the cause is in the bot's log."
    not_answering: str = "I'm not answering in this channel at the moment."
    home_chosen: str = "I'll remember that. Please use the command again."

    help_intro: str = "Mention me or send me a direct message, and the right persona will answer."
    cast_intro: str = "Just ask: whoever's job it is will step in."
    cast_here: str = "answers here"
    cast_private: str = "answers privately"
    reset_done: str = "We're starting afresh."
    reset_nothing: str = "There is no conversation here to reset."
    reset_not_yours: str = "Only the person who started this conversation, or an admin, can do that."
    restore_button: str = "Undo"
    restore_done: str = "The conversation is back as it was before the reset."
    restore_nothing: str = "There is no earlier conversation here to bring back."
    items_none: str = "You have no items yet."
    items_title: str = "Your items ({shown} of {count}). `/walkon items NUMBER` shows one in full."
    item_missing: str = "You have no item {number}."

    voted_helpful: str = "Thanks! Glad that helped."
    voted_not_helpful: str = "Thanks for telling us."
    ask_why: str = "What was the matter with it?"
    reason_wrong_button: str = "Wrong"
    reason_outdated_button: str = "Out of date"
    reason_beside_the_point_button: str = "Not what I asked"
    reason_unclear_button: str = "Unclear"
    reason_noted: str = "Noted, thank you."
    others_instead: str = "These may help instead:"
    person_instead: str = "A person may know more."

    forget_left_at_provider: str = (
        "I have erased my own copy of that data, but the model's provider has not yet deleted the "
        "conversations that it keeps for me. I will ask it again every hour."
    )
    forget_question: str = (
        "This erases what I have stored of you in this workspace: your messages and my replies, your items, "
        "snapshots and votes. It cannot be undone. Messages in the chat itself stay until you delete them."
    )
    forget_button: str = "Forget me"
    forget_pending: str = (
        "I no longer use that data, but a copy is still in the database's files, because something else, "
        "such as a backup, is reading them. I will overwrite it as soon as that ends."
    )
    forget_done: str = (
        "Done. I have erased what I had stored of you, and will not read it from threads again."
    )
