# Model-written replies. Each cites the passage that it stands under, and was given the others too.
# A row is [reply, message]; an invented one starts with what must be found.
# One that ends in known-miss is judged wrongly today.
leave:
  text: |
    Leave › Annual leave
    Full-time staff get 20 days of paid leave a year, and may carry over 5 days until 31 March 2026.
    Ask at least two weeks ahead. Parental leave is twelve weeks at 80% of pay.
  correct:
    - ["You get **20 days** of paid leave per year."]
    - ["You get twenty days, and five can be carried over."]
    - ["Parental leave lasts 12 weeks, paid at 80 percent."]
    - ["Ask at least 14 days ahead."]
    - ["Give 2 weeks' notice (10 working days)."]
    - ["You took 7, so 13 are left.", "I took 7 days, how many do I have?"]
    - ["You have 13 days left.", "I've used seven so far"]
    - ["With the carry-over, you could have up to 25 days in total."]
    - ["20 days + 5 carried over = 25 days. Those 25 days are all paid."]
    - ["Use them by 2026-03-31."]
    - ["Use them by March 31st, 2026."]
    - ["Carried-over days expire on 31.03.2026."]
    - ["They expire on 3/31/2026."]
    - ["At 80%, you'd receive $3,200 a month.", "I earn $4,000 a month. Parental pay?"]
    - ["That's about 1.67 days per month."]
    - ["At 60% you'd get 12 days, if it is pro rata.", "I work 60%"]
    - ["Du hast zwanzig Tage Urlaub und kannst fünf davon mitnehmen."]
    - ["Le congé parental est de douze semaines, payé à 80 %."]
    - ["Tienes veinte días de vacaciones al año."]
    - ["每年有20天带薪假。"]
    - ["It takes 3 steps:\n1. Pick your dates.\n2. Tell your manager.\n3. Wait for the reply."]
    - ["**Step 1:** Pick dates.\n**Step 2:** Ask.\n**Step 3:** Go.\n**Step 4:** Enjoy!"]
    - ["There are four rules to know:\n- 20 days\n- 5 carry over\n- ask early\n- it is paid"]
    - ["1️⃣ Pick dates 2️⃣ Ask 3️⃣ Relax. Bring it up in your 1:1."]
    - ["You get 20 days. The home office stipend is $50 a month, by the way."]
    - ["One thing to note: first ask your manager, and second, book it."]
  invented:
    - ["25", "You get 25 days of paid leave a year."]
    - ["15", "You get 15 days."]
    - ["30", "You get thirty days of leave."]
    - ["16", "Parental leave is 16 weeks."]
    - ["90", "Parental leave is paid at 90%."]
    - ["13", "You may carry over 13 days."]
    - ["14", "You took 7, so 14 are left.", "I took 7 days", known-miss]
    - ["11", "You took 7, so 11 are left.", "I took 7 days"]
    - ["2027", "They expire on 31 March 2027."]
    - ["2026-04-30", "They expire on 2026-04-30."]
    - ["28", "Du hast achtundzwanzig Tage Urlaub, und das ist nicht wenig."]
    - ["50", "Part-time staff get 50% of the leave."]
money:
  text: |
    Pay › Allowances
    The home office stipend is $50 a month. The band starts at $71,000, and the fund holds 1.5 million.
    Meals: $15 for breakfast, $25 for lunch, $45 for dinner. Mileage is $0.67 per mile. Overtime counts 1.5 times.
  correct:
    - ["$50 a month is $600 a year."]
    - ["That comes to $600 per year."]
    - ["It's $150 per quarter."]
    - ["Das sind 50 $ pro Monat, also 600 $ im Jahr."]
    - ["The band starts at $71k."]
    - ["Das Band beginnt bei 71.000 $, und Überstunden zählen 1,5-fach."]
    - ["La grille commence à 71 000 $."]
    - ["The fund holds 1,500,000."]
    - ["The fund holds $1.5M."]
    - ["Breakfast is $15, lunch $25 and dinner $45, so $85 a day."]
    - ["Lunch and dinner come to $70 together."]
    - ["For 120 miles you'd get $80.40.", "I drove 120 miles"]
    - ["Mileage is 67 cents per mile."]
    - ["Three dinners at $45 are $135.", "3 dinners?"]
    - ["You're $17 over the $45 limit.", "dinner was $62"]
    - ["$71,000 a year is roughly $5,900 a month."]
    - ["| Meal | Limit |\n|---|---|\n| Breakfast | $15.00 |\n| Lunch | $25.00 |"]
  invented:
    - ["75", "The stipend is $75 a month."]
    - ["650", "$50 a month is $650 a year."]
    - ["17k", "The band starts at $17k."]
    - ["71", "The band starts at $71."]
    - ["60", "Dinner is covered up to $60."]
    - ["0.58", "Mileage is $0.58 per mile."]
    - ["2.5", "Overtime counts 2.5 times."]
    - ["500", "There is also a $500 equipment budget."]
rules:
  text: |
    Community › Joining
    1. You must be 13 or older.
    2. The desk is open from 9:00 to 17:00, and on Fridays until 3:30 pm.
    3. Uploads may be 2 GB. Error E4012 means that you need version 4.2.1. Links last an hour.
  correct:
    - ["You need to be at least thirteen."]
    - ["You can join in 2 years, once you're 13.", "I'm 11"]
    - ["The desk is open from 9 am to 5 pm."]
    - ["Hours are 9–5, Fridays until 15:30."]
    - ["We close at 5:00 p.m., or 3.30pm on Fridays."]
    - ["Le bureau est ouvert de 9h à 17h, et le vendredi jusqu'à 15h30."]
    - ["The limit is 2GB (2048 MB)."]
    - ["E4012 means that you need v4.2.1."]
    - ["Any 4.2 build older than 4.2.1 shows it."]
    - ["Links last 60 minutes, that is 1 hour."]
    - ["Turn on 2FA, and see [the guide](https://example.com/kb/99817) or ask <@8812349>."]
    - ["You're on 3.9.7, so update to 4.2.1.", "running 3.9.7"]
    - ["It is open 8 hours a day.", known-miss]
    - ["I'm not 100% sure, but it isn't staffed 24/7."]
  invented:
    - ["21", "You must be 21 or older."]
    - ["18", "You must be eighteen or older to join."]
    - ["20", "You must be 20 or older."]
    - ["6 pm", "The desk closes at 6 pm."]
    - ["16:30", "On Fridays it closes at 16:30."]
    - ["4.3.0", "You need version 4.3.0."]
    - ["4013", "That is error E4013."]
    - ["10", "Uploads may be 10 GB."]
    - ["24", "Links last 24 hours."]
    - ["731", "Call the desk on extension 731."]
tool:
  text: |
    Stash › Commands
    Make a backup with `stash create -v -s --compression lz4 /path/to/repo ~/files`.
    Check it with `stash check --repair`, and thin it with `stash prune --keep-daily 7`. Use `--[no-]progress`.
    Install with `pip install stash`. Set STASH_KEY first. The server listens on http://localhost:8470.
  correct:
    - ["Run `stash create -vs /mnt/usb2/repo ~/Photos`.", "back up ~/Photos to /mnt/usb2/repo"]
    - ["```bash\ncd /srv && sudo stash check --repair <your-repo>\n```"]
    - ["```sh\n# make the folder first\nmkdir -p ~/repo\nstash create \\\n  --compression lz4 \\\n  ~/repo ~/docs\n```"]
    - ["```\nexport STASH_KEY='my secret -x'\nSTASH_KEY=\"a b\" stash check | tail -n1\n```"]
    - ["```console\n$ stash check\nchecking segments\nall fine\n```"]
    - ["Pass `--keep-daily=7`, or **--no-progress** for quiet output."]
    - ["See `stash prune --help`. It's a well-known, built-in command -- no add-on needed."]
    - ["```yaml\nbackup:\n  command: stash create\n  user: root\n```"]
    - ["It listens on port 8470."]
    - ["Run `pip3 install stash`, then edit `config.toml`."]
    - ["Use `stash prune --keep-daily 30`.", "keep 30 dailies?"]
    - ["```\n[backup]\ntarget = /srv/repo\n```"]
    - ["Run `stash check 2>&1 | grep -i error`."]
  invented:
    - ["--force", "Run `stash check --force`."]
    - ["--keep-weekly", "Add --keep-weekly to keep more."]
    - ["-vsz", "Run `stash create -vsz repo`."]
    - ["-q", "Pass `-q` for quiet output."]
    - ["stash restore", "Run `stash restore /path/to/repo`."]
    - ["stash repair", "```bash\nsudo stash repair\n```"]
    - ["brew", "Install it with `brew install stash`."]
    - ["systemctl", "```\ncd /srv && sudo systemctl restart stash\n```"]
    - ["stashfix", "Just run `stashfix`."]
    - ["rm", "```sh\nrm -rf ~/.cache/stash"]
    - ["8080", "It listens on port 8080."]
plans:
  text: |
    Support › Plans
    A seat costs €12 per month, with a 20% discount when billed yearly. Trials last 14 days.
    Call (555) 010-4477. Rate limit: 1000 requests/min. Requires Python 3.9+.
  correct:
    - ["8 × €12 = €96/month, or €1,152/year. With 20% off: €921.60.", "8 seats"]
    - ["Billed yearly it's €9.60 per seat per month."]
    - ["You can make 1,000 requests a minute, about 17 per second."]
    - ["There are two likely causes. Try these 2 fixes."]
    - ["If you see `command not found`, log in again on the second day."]
    - ["1) Log in 2) Deploy 3) Check the logs"]
    - ["Call 5550104477.", known-miss]
    - ["You need Python 3.9 or later (e.g. 3.10, 3.11).", known-miss]
  invented:
    - ["3", "Trials last three days."]
    - ["1", "Trials last one year."]
    - ["25", "The discount is 25%."]
    - ["3.8", "It requires Python 3.8+."]
