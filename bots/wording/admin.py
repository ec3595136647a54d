"""What admins and staff are told by commands. `wording` in the settings overrides any line."""

from bots.wording.chapter import Chapter


class AdminLines(Chapter):
    """The replies, labels and refusals of `/walkon-admin`."""

    # Why an action was refused, and what a setting means
    no_such_persona: str = "There is no persona {typed}. {hint}"
    console_off: str = "The console is off. Whoever runs the bot can switch it on, with `web` in walkon.yaml."
    console_link: str = (
        "[Open the console]({link})\n\nThe link signs you in. It works once, for {duration}. Keep it secret."
    )
    console_on_loopback: str = (
        "The console listens only on the bot's own machine. From another one, first run "
        "`ssh -L {port}:127.0.0.1:{port} THAT-MACHINE`, or ask whoever runs the bot to set `web.public_url`."
    )
    not_waiting_any_more: str = "That is no longer waiting: someone has dealt with it, or it was deleted."
    not_answering_there: str = "The bot is paused or off in that channel, so nothing was posted."
    roles_not_yours: str = "You can try the cast only with roles that you hold yourself."
    no_such_document: str = "There is no such document, or it is limited to other roles or channels."
    answer_changed: str = (
        "Someone else changed answer {number} while you were editing it, so yours was not saved."
    )
    answer_conflict: str = "Theirs is below. Go back and send yours again to replace it."
    not_a_channel: str = "Use that command in the channel that it is for."
    cannot_answer_there: str = "I could not answer in {channel}, so nothing has changed.\n\n{faults}"
    trial_needs_staff: str = (
        "A trial needs a staff channel for its drafts. Set one with `/walkon-admin setup`."
    )
    nobody_to_notify: str = "There is nobody to call yet. Name the staff with `/walkon-admin setup`."
    paused_everywhere: str = "The bot is paused everywhere. End that with `/walkon-admin resume everywhere`."
    shared_staff_channel: str = (
        "That channel is shared with another organisation, which must not see staff notices."
    )
    cannot_post_there: str = "I could not post there, so nothing has changed.\n\n{faults}"
    above_the_ceiling: str = (
        "Whoever runs the bot has set `{budget}` to {most} in walkon.yaml. It can be lowered from chat, but "
        "not raised or lifted. Nothing has changed."
    )
    document_not_added: str = "{document} was not added: {cause}."
    document_not_replaced: str = "{document} was not added: {cause}. The earlier version stays."
    document_of_the_folder: str = "{document} is a file of the bot folder, and can only be removed there."
    no_such_upload: str = "No document {document} was added for {persona}. {hint}"
    not_an_address: str = (
        "{typed} is not a web address. Give that of a site, a file or a repository, from https:// on."
    )
    address_has_secret: str = (
        "That address seems to hold a password or a key, which citations would show. "
        "A private source goes in the bot folder."
    )
    too_many_addresses: str = "This workspace has {most} addresses, which is the limit. Remove one first."
    address_not_added: str = "{typed} was not added: {why}."
    address_of_the_folder: str = "{typed} is a source of the bot folder, and can only be removed there."
    no_such_address: str = "No address {typed} was added for {persona}. {hint}"
    persona_id_taken: str = "That is taken. Use another id, or `/walkon-admin persona edit {persona_id}`."
    bad_persona_id: str = "{typed} cannot be an id. Use up to 52 letters, digits, - and _."
    empty_persona: str = "That was empty, so nothing has changed."
    invalid_persona: str = "Nothing has changed:\n\n{faults}"
    persona_changed: str = "Someone changed `{persona_id}` while you were editing, so yours is not saved yet."
    failing_tests: str = "Nothing has changed yet, since tests would fail."
    no_such_version: str = "That version is no longer kept."
    persona_of_the_folder: str = "`{persona_id}` is as the bot folder has it, and can only be removed there."
    nothing_to_restore: str = "`{persona_id}` has not been edited in chat, so there is nothing to undo."
    persona_has_documents: str = "Remove its documents first: see `/walkon-admin docs list {persona_id}`."
    no_such_answer: str = "There is no answer {typed}. `/walkon-admin faq list` shows their numbers."
    answer_removed: str = "Answer {number} has been removed meanwhile. Use `/walkon-admin faq add`."
    question_too_long: str = "Keep the question to {most} characters, so that others' can match it."
    answer_too_long: str = "Keep the answer to {most} characters, or use `/walkon-admin docs add`."
    suggestion_gone: str = (
        "That suggestion has been approved, dismissed or deleted. See `/walkon-admin faq suggested`."
    )
    offer_gone: str = (
        "That has been posted or declined already, or its answer has changed. See `/walkon-admin faq offers`."
    )
    threads_not_kept: str = "I keep no solved threads from here. Whoever runs the bot can turn that on."
    threads_unreadable: str = "I can't read that platform's threads from here."
    thread_is_private: str = "This thread is private, so I won't answer others from it."
    thread_has_no_question: str = "Use that in a thread whose opening question is still there."
    thread_not_yours: str = "Only the person who asked, or staff, can decide that for a thread."
    thread_settled_by_staff: str = "Staff have decided about this thread, so only they can change it."
    thread_too_long: str = (
        "I read only the first {most} messages of a thread, and that one is not among them."
    )
    thread_stopped: str = "My filter would stop that question or answer, so I won't repeat it to others."
    thread_of_the_forgotten: str = "Someone who wrote that has asked to be forgotten, so I won't keep it."
    nobody_has_answered: str = "Nobody has answered here yet. Come back to this when someone has."
    not_an_answer: str = (
        "Choose a person's reply with the answer in words. I don't learn from a bot's, not even from my own."
    )
    cannot_read_there: str = "That stems from a channel that you cannot read."
    answered_in_private: str = "That was answered in private. Write the answer with `/walkon-admin faq add`."
    author_forgotten: str = (
        "Its author has asked to be forgotten. Write the answer with `/walkon-admin faq add`."
    )
    quoted_thread_gone: str = (
        "That reply repeats an answer that was withdrawn or erased. Put it in your own words."
    )
    nothing_to_mark: str = "That message has been deleted or forgotten, so there is nothing left to mark."
    no_record: str = (
        "I have no record of that message in a channel that you can read. It may be older than {days} "
        "days, still be waiting for its turn, have been erased, or never have reached me: `/walkon-admin "
        "status` in its channel checks my access."
    )
    listening_mention: str = "mentions, replies and follow-ups are answered"
    listening_all: str = "every new question is answered"
    listening_scene: str = (
        "the channel is one shared conversation, and personas answer in place with no mention"
    )
    listening_trial: str = "drafts go to the staff channel, where one click posts them"
    listening_off: str = "nothing is answered"
    unknown_quiet: str = "with no answer, the bot stays quiet"
    unknown_offer: str = "with no answer, the bot offers to call a person"
    unknown_escalate: str = "with no answer, the bot calls a person"

    # Answers
    answer_unused: str = "not in use: that persona is gone"
    answers_none: str = (
        "There are no approved answers yet. Use “Approve as an answer” on a reply, or `/walkon-admin faq "
        "add`."
    )
    answers_newest: str = (
        "These are the newest {count}. Add words to search, or use `/walkon-admin faq export`."
    )
    answers_matching: str = " with those words"
    answer_limited: str = "That answer is only {audience}."
    answer_was: str = "It was **{question}**"
    answer_gone: str = "Answer {number} is removed. {old_answer}"
    answers_exported: str = "{answers}, as Markdown."
    answers_left_out: str = "Left out: {answers} for other roles or channels."

    # Backlog
    requests_none: str = "Nobody is waiting for a person."
    requests_title: str = "**{requests}**, the longest wait first"
    resolve_label: str = "Resolve {number}"
    request_private: str = "{who}: in private. Please contact them."
    request_unreadable: str = "{who}: in a channel that you cannot read."
    request_link: str = " [Open]({link})"
    gaps_none: str = (
        "No gaps: nothing has gone unanswered or been voted down in the channels that you can read."
    )
    teach_label: str = "Teach {number}"
    gaps_title: str = "**{gaps}**, the most asked first"
    gaps_more_label: str = "Next page"
    gaps_no_more: str = "There are no more gaps."
    gap_dismiss_label: str = "Dismiss {number}"
    gap_dismissed: str = "Dismissed. If it is asked again and goes unanswered, it will be listed again."
    gap_brought_back: str = "That gap is on the list again."
    gap_votes: str = "{count} voted down"
    gap_last: str = "last {duration} ago"
    gap_also: str = " Also: {question}"

    # Catalog
    help_for_staff_hint: str = "`/walkon-admin help` lists what staff can do."
    help_admins_title: str = "**For admins**"
    help_staff_title: str = "**For staff**"

    # Channels
    bound_but_paused: str = "The bot is paused: see `/walkon-admin resume`."
    channel_bound: str = "**{persona}** answers in {channel}. Listening is {listening}."
    channel_unbound: str = "This channel is back to what walkon.yaml says."
    paused_workspace: str = (
        "Paused in every channel and DM of this workspace, until `/walkon-admin resume everywhere`."
    )
    paused_channel: str = "Paused in {channel}, until `/walkon-admin resume`."
    resumed_everywhere: str = "Answering again, everywhere."

    # Clicks
    draft_on_its_way: str = "The draft is on its way."
    request_resolved: str = "Marked as resolved."

    # Coming back
    suggestions_none: str = (
        "No suggested answers. When staff answer in a thread where I could not, their answer is listed here."
    )
    suggestions_title: str = "**{suggestions}** from staff's own replies, the newest first"
    suggestions_hint: str = "Staff have answered in some of these threads: `/walkon-admin faq suggested`."
    suggestion_line: str = "**{question}** {answer} ({duration} ago)"
    review_label: str = "Review {number}"
    suggestion_dismissed: str = "Dismissed. The question is still listed under `/walkon-admin gaps`."
    offers_none: str = "No thread is waiting for an answer that I have now."
    offers_more: str = "There are {count} more. Use the command again when you have dealt with these."
    offers_hint: str = "I have an answer now for some who asked: `/walkon-admin faq offers`."
    offer_title: str = "**{threads} asked** “{question}” {persona} would reply:"
    offer_after_approval: str = "Shall I give it to the {threads} that asked?"
    offer_post_label: str = "Reply in {threads}"
    offer_decline_label: str = "No, leave it"
    offer_posted: str = "The answer is on its way to {threads}."
    offer_declined: str = "Nothing is posted, and that answer will not be offered for them again."

    # Dispatch
    form_field_required: str = "“{label}” must be filled in."
    form_back_label: str = "Back to the form"

    # Documents
    document_form_title: str = "Add a document"
    document_owner_label: str = "Whose document it is"
    document_file_label: str = "The document"
    document_replaced: str = "Replaced {document}: {passages}."
    document_added: str = "Added {document}: {passages}."
    document_in_use: str = "**{persona}** now answers from it, for anyone in this workspace."
    documents_none: str = "There are no documents yet. Add one with `/walkon-admin docs add`."
    document_from_chat: str = ", added in chat"
    cache_cleared: str = "Erased {results}."
    cache_off: str = (
        "Tools now run every time, and no result is stored. `/walkon-admin cache on` undoes this."
    )
    cache_on: str = "Stored results are used again."
    cache_off_in_folder: str = "The cache stays off, since walkon.yaml has `tool_cache: false`."

    sources_none: str = "There is no website or repository yet. Add one with `/walkon-admin docs add`."
    file_or_address: str = "Give a file or an address, not both."
    address_added: str = "Added {address}: {documents}."
    address_fetched_again: str = "Fetched {address} again: {documents}."
    address_fetching: str = (
        "Added {address}, which is being fetched. `/walkon-admin docs sources` shows how far it is."
    )
    address_skipped: str = "`/walkon-admin docs sources` says why {documents} had to be skipped."
    source_from_chat: str = "(added in chat for {personas})"
    source_held_from_chat: str = (
        "{documents} would go, and are kept. To let them go, remove the address and add it again."
    )
    sync_started: str = "Fetching {sources}. `/walkon-admin docs sources` shows how far it is."
    source_not_fetched: str = "It has not been fetched yet."
    source_running: str = "Being fetched now: {done} so far."
    source_ran: str = "Last run {when}: {documents}; {added} added, {changed} changed, {removed} removed."
    source_failed: str = "It failed: {cause}."
    source_held: str = "{documents} would go, and are kept until `walkon sync --accept-removals` is run."
    source_skipped: str = "Skipped:"
    source_more_skipped: str = "and {count} more, which `walkon sync --status` lists"
    list_more: str = "and {count} more"
    document_removed: str = "Removed {document}."
    search_nothing: str = "Nothing that you can see here in the documents of {persona} is like that."
    search_sure: str = "The first passage answers it"
    search_unsure: str = "No passage is sure to answer it"

    # Expiry
    expiry_unreadable: str = (
        "I can't read {typed} as a time. Write it like `2h`, `3 pm`, `15:00 CET`, `tomorrow`, `friday 9am "
        "Europe/Paris` or `2031-01-31`. Without a zone it is UTC."
    )
    expiry_passed: str = "{time} has already passed. Give a later time, or none."

    # Forgetting
    forget_bad_id: str = "{typed} is not an id. Pick the member after typing @, or paste their id."
    forget_stranger: str = "{member}, who is not a member here"
    forget_member_warning: str = (
        "This erases what I have stored in this workspace of {who}. It cannot be undone."
    )
    forget_member_label: str = "Erase their data"
    forget_member_done: str = "The data of {member} is erased."

    # Parsing
    usage_too_much: str = "That command takes nothing more. Usage: `{usage}`"
    usage_missing: str = "The {option} is missing. Usage: `{usage}`"
    usage_bad_value: str = "The {option} cannot be {typed}. {hint} Usage: `{usage}`"
    command_unknown: str = "There is no {command}."
    command_closest: str = "{unknown} Did you mean `{usage}`?"
    command_choices: str = "{unknown} There are:\n\n"
    command_ask_hint: str = " To ask something, use `/walkon ask QUESTION`."
    command_see_help: str = "{unknown}{ask_hint} See `/{slash} help`."

    # Personas
    persona_created_in_chat: str = "created in chat"
    persona_edited_in_chat: str = "edited in chat, over its file"
    persona_from_folder: str = "from the bot folder"
    persona_file_label: str = "The edited YAML file"
    persona_too_long: str = "This persona is too long for a form. Edit this file, and upload it."
    persona_form_title: str = "Edit a persona"
    persona_upload_label: str = "Upload"
    persona_continued_label: str = "YAML, continued"
    persona_or_file_label: str = "Or a YAML file instead"
    persona_only_defaults: str = "It has only the defaults."
    persona_unreadable: str = "{file} could not be read: {cause}"
    nothing_changed: str = "Nothing has changed."
    persona_next_step: str = (
        "Give it documents with `/walkon-admin docs add {persona_id}`, or a channel with `bind`."
    )
    persona_restore_hint: str = "`/walkon-admin persona restore {persona_id}` brings the last version back."
    persona_saved: str = "**`{persona_id}` is saved**, for this workspace. {next_step}"
    persona_gone: str = "`{persona_id}` is gone."
    persona_rolled_back: str = "`{persona_id}` is back to its last version."
    persona_as_filed: str = "`{persona_id}` is as its file has it again."
    persona_withdrawn: str = "{result} Here is the version that was withdrawn."
    persona_conflict: str = (
        "Theirs is attached. Saving yours would remove the lines marked `-` and add those marked `+`."
    )
    preview_anyway_label: str = "Apply anyway"
    preview_tests_pass: str = "**Tests:** {tests} passed."
    preview_tests_fail: str = "**Tests:** {failing} of {tests} failed."
    preview_failed_before: str = "*It failed before, too.*"
    preview_lacks_access: str = "*It ran without the documents that you cannot see.*"
    preview_lacks_function: str = "*It ran without the `ask` function, which `walkon check` does call.*"
    preview_changed: str = "**Answers:** different for {changed} of {questions}."
    preview_unchanged: str = "**Answers:** the same for {questions}."
    reload_faults: str = "**{faults}.** Where there was a good version, it stays in use."
    reloaded: str = "Reloaded the settings, {personas} and their documents."
    reload_overlaid: str = "Edits from chat still overlay {personas}: see `/walkon-admin persona remove`."

    # Reports
    outcome_written: str = "Written by a model"
    outcome_quoted: str = "Quoted from a document"
    outcome_other_answer: str = "Approved or other answer"
    outcome_suggested: str = "Passages suggested"
    outcome_unknown: str = "Unknown"
    outcome_nobodys: str = "Nobody's job"
    outcome_asked_back: str = "Asked back"
    outcome_small_talk: str = "Small talk and fixed lines"
    outcome_blocked: str = "Blocked"
    outcome_crisis: str = "Crisis reply"
    stats_replies: str = "**Replies**\n{table}"
    vote_no_reason: str = "no reason given"
    stats_confirmed: str = "Confirmed as helpful: {count}"
    stats_not_helpful: str = "Not helpful: {count}"
    stats_calls: str = "Calls for a person: {count}"
    stats_members_said: str = "**What members said**\n{lines}"
    stats_spent: str = "**Spent on models**\n{table}"
    stats_period: str = "**Last {days}:** {messages}"
    stats_period_before: str = " (the {days} before: {count} and {share})"
    stats_handed_over: str = ", {count} handed to a colleague"
    stats_bad_days: str = "Give the days as a number from 1 to {most}, such as `/walkon-admin stats 30`."
    stats_empty: str = "Nothing has been asked in the last {days}."
    column_asked: str = "Asked"
    column_unanswered: str = "Unanswered"
    column_tokens: str = "Tokens"
    column_persona: str = "Persona"
    column_day: str = "Day"
    column_written: str = "Written"
    column_quoted: str = "Quoted"
    column_suggested: str = "Suggested"
    column_unknown: str = "Unknown"
    column_votes: str = "Votes"
    column_cost: str = "Cost"
    row_all: str = "All"
    stats_answered: str = ", {share} answered"
    stats_footnote: str = (
        "Answered counts what was written, quoted, approved or given by a rule. Days are in UTC."
    )
    stats_csv_label: str = "Get as CSV"
    stats_csv_note: str = "By day and persona, since {since}."
    audit_none: str = "Nothing has been changed from chat."
    audit_title: str = "**The latest changes**"
    audit_csv_label: str = "Get all as CSV"
    audit_csv_note: str = "{changes}, the newest first."

    # Setup
    setup_no_channel: str = "no channel"
    setup_title: str = "**Set-up**"
    setup_notifying: str = "{channel}, notifying {notified}"
    setup_nobody: str = "nobody"
    setup_staff: str = "**Staff:** {staffing}"
    setup_no_budgets: str = "**Budgets:** none"
    setup_unpriced: str = (
        "A model has no `price` in walkon.yaml, so its calls do not count toward a cost budget."
    )
    setup_hint: str = (
        "To change one thing: `/walkon-admin setup notify @ROLE`. `none` clears a setting, and `default` "
        "goes back to walkon.yaml."
    )
    setup_form_title: str = "Set up Walkon"
    setup_change_label: str = "Change"
    setup_saved: str = "**Saved.**"
    setup_bad_value: str = "`{setting}` cannot be {typed}. Write it like {example}, or `none`."
    setup_never_everyone: str = "I never notify everyone. Name a role, a group or a user."
    setup_bad_id: str = (
        "{typed} is not an id of a role, a group or a user. Use `/walkon-admin setup notify`, type @ and "
        "pick one."
    )
    setup_several_channels: str = (
        "Several channels are called {typed}. Go to the right one, and write `here`."
    )
    setup_no_such_channel: str = "I can't see a channel {typed}. Is the bot in it? {hint}"
    setup_usage: str = "Give a setting and its value, such as `/walkon-admin setup staff_channel here`."
    setup_unchanged: str = "**Nothing has changed.**"

    # Solved threads
    thread_solved: str = (
        "**Marked as solved.** Those who can read this channel may now be given this, without names:\n\n"
        "**{question}** {answer}"
    )
    thread_solved_before: str = "This thread is solved already, by: {answer}"
    thread_which_reply: str = "Which reply solved it? For another one, use “Mark as solved” in its menu."
    thread_accept_label: str = "Reply {number}"
    thread_withdraw_label: str = "Take it back"
    thread_withdraw_numbered_label: str = "Withdraw {number}"
    thread_withdrawn: str = "I no longer answer from that thread."
    threads_none: str = "No persona has a `threads` source in a channel that you can read."
    threads_no_channel: str = "**{channel}:** I can't see such a channel here. Is the bot in it?"
    threads_of_channel: str = "**{channel}:** {threads}."
    threads_unclear: str = "Marked as solved, but with no answer that I could take: {count}."
    threads_read: str = "Its history was read {duration} ago."
    threads_not_read: str = "Its history has not been read to the end yet."
    threads_read_label: str = "Read the history now"
    threads_reading: str = "I'm reading it. `/walkon-admin docs threads` shows how far I am."

    # Status
    status_here: str = "**Here:** {persona}; {listening}"
    status_model: str = "**Model:** {models}"
    status_knowledge: str = "**Knowledge:** {knowledge}, {answers}"
    status_staff: str = "**Staff:** {staffing}; {requests}"
    status_today: str = "**Today:** {tokens}, cost {cost}; {waiting} in the queue"
    status_budgets: str = "**Budgets:** {budgets}"
    status_attention_title: str = "**Needs attention**"
    status_title: str = "**Status**"
    status_paused_everywhere: str = "The bot is paused everywhere: `/walkon-admin resume everywhere`."
    status_paused_here: str = "The bot is paused here: `/walkon-admin resume`."
    status_unreadable: str = "{documents} could not be read: `/walkon-admin reload` says why."
    status_no_model: str = "none, so answers are quoted from the documents"
    status_keywords_only: str = "{documents} (searched by keyword only)"
    status_elsewhere: str = "Elsewhere: {persona}, `mention`"
    status_channels_title: str = "**Channels**"

    # Teaching
    limited_to_roles: str = "for the role {roles}"
    limited_to_channels: str = "in {channels}"
    limited_to_readers: str = "where all can read the channel of the solved thread that it rests on"
    teach_cut_off: str = " (too long: its end was cut off)"
    teach_form_title: str = "Approve an answer"
    teach_persona_label: str = "Who gives it"
    teach_expiry_label: str = "Expires (3 pm, 2h, tomorrow, a date)"
    answer_approved: str = (
        "**Answer {number} is approved.** {persona} now gives it for “{question}” and its paraphrases."
    )
    answer_persona_hidden: str = (
        "That persona is hidden: only its own channels, and those who name it in `handoff` or "
        "`specialists`, reach it."
    )
    answer_sent_privately: str = "Like all its answers, it is sent privately."
    answer_expires: str = "It expires on {date}, in {remaining}."
    answer_inherits_limits: str = "Like the documents behind it, it is only {audience}."
    answer_closes_gaps: str = "It closes {gaps}."
    answer_masked: str = "Something in it looked secret or personal, and was masked."
    answer_duplicate: str = (
        "Answer {number} is for much the same question: `/walkon-admin faq remove {number}`."
    )

    # Why
    why_outcome_answered: str = "Answered"
    why_outcome_deflected: str = "Answered by a rule"
    why_outcome_fallback: str = "Given a canned reply"
    why_outcome_unknown: str = "Not in the documents"
    why_outcome_out_of_scope: str = "Nobody's job"
    why_outcome_clarify: str = "Asked back"
    why_outcome_blocked: str = "Blocked"
    why_outcome_crisis: str = "Sent the crisis reply"
    why_outcome_cued: str = "Followed a button"
    why_outcome_failed: str = "Failed"
    why_outcome_ignored: str = "Not answered"
    why_route_stay: str = "stays"
    why_route_hand_off: str = "hands off"
    why_route_choose: str = "lets the member choose"
    why_route_nobody: str = "nobody's job"
    why_refused_rate_limited: str = "refused: over the member's rate limit"
    why_refused_busy: str = "refused: the queue was full"
    why_refused_stale: str = "refused: it had waited too long"
    why_refused_not_served: str = "refused: the author is not served"
    why_refused_ask_in_workspace: str = "refused: the author has not asked in any served server yet"
    why_refused_which_workspace: str = "refused: asked which server it is about"
    why_ignored: str = "{outcome}, because {reason}"
    why_private: str = "**Handled in private.** The bot woke because {reason}. Only its author can see more."
    why_in_private: str = "in private"
    why_asked: str = "{duration} ago"
    why_button_pressed: str = "a button, pressed {duration} ago"
    why_woke: str = "**Woke:** {reason}"
    why_new_conversation: str = "a new conversation"
    why_read_from_thread: str = "{count} read from the thread"
    why_as_guest: str = ", as the guest of {host}"
    why_walks_on: str = "{guest} walks on"
    why_cache_hit: str = "{name} was not run; its result was stored {age} ago"
    why_documents_of: str = "the documents of {persona}"
    why_sure: str = "sure enough to quote"
    why_unsure: str = "too unsure to quote"
    why_passages_again: str = "{passages} of the last answer"
    why_no_model_call: str = "no model call"
    why_total: str = "**In all:** {totals}"
    why_bad_link: str = "That is not a link to a message. Use “Copy link” in the message's menu."
    why_nothing_lately: str = (
        "No message has reached me here lately. `/walkon-admin status` checks my access."
    )
    why_from_a_bot: str = "That message is from a bot. I never answer bots, and have no record of writing it."
    false_alarm_label: str = "False alarm"
    false_alarm_noted: str = (
        "Noted. If the filter stopped that message, it will pass in this workspace from now on."
    )
    false_alarm_marked: str = "Marked as a false alarm. That message will pass in this workspace from now on."
    false_alarm_effect: str = (
        "One like it needs stronger evidence. An unmistakable phrase is stopped whatever has been marked."
    )
    false_alarm_unmarked: str = "The mark is gone."
