-- A bot of the first release: two answers with buttons, an approved answer, and a waiting message.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	what TEXT NOT NULL,
	at FLOAT NOT NULL
);
INSERT INTO "audit" VALUES(1,'W1','root','Root','approved FAQ answer 1',1.79820943245657086377e+09);
CREATE TABLE buttons (
	id VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	data JSON NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	used BOOLEAN NOT NULL,
	created_at FLOAT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "buttons" VALUES('YqYSlPgnFYtxLl7v','W1','form:teach','{"lesson":{"draft":{"workspace":"W1","persona":"it","question":"","answer":"","author":"root","at":1798209432.4376695}},"form":{"id":"YqYSlPgnFYtxLl7v","title":"Approve an answer","fields":[{"name":"question","label":"Question","kind":"paragraph"},{"name":"answer","label":"Answer","kind":"paragraph"},{"name":"persona","label":"Who gives it","value":"it"},{"name":"expires","label":"Expires (3 pm, 2h, tomorrow, a date)","required":false}]}}','root','',0,1.7982094324444024563e+09);
INSERT INTO "buttons" VALUES('ium3tWtZiP6ecFlI','W1','passage','{"passages":[{"title":"VPN › Error E4012","text":"Error E4012 means that your VPN certificate has expired. Renew it in the portal."}],"private":false}','ann','m2',0,1.7982094325303387642e+09);
INSERT INTO "buttons" VALUES('DAvoDQTcnLnQOAaC','W1','vote','{"persona":"it","channel":"C1","helpful":true}','ann','m2',0,1.79820943253035902976e+09);
INSERT INTO "buttons" VALUES('XnR0XnIHfRrrv99U','W1','vote','{"persona":"it","channel":"C1","helpful":false}','ann','m2',0,1.7982094325303668976e+09);
INSERT INTO "buttons" VALUES('jeAVn5e4ahRNmLLN','W1','cue','{"cue":"escalate","data":{"persona":"it","private":false},"job":{"message":{"id":"m2","place":{"platform":"memory","workspace":"W1","channel":"C1","channel_name":"general"},"author":{"id":"ann","name":"Ann"},"text":"What does error E4012 mean?","sent_at":1798209432.475147,"mentions_bot":true},"conversation":"memory:W1:C1:m2","reason":"it mentions the bot","opens_thread":true,"revision":1},"private":false}','ann','m2',0,1798209432.53054);
INSERT INTO "buttons" VALUES('Ta_UaU1r-4RcYqp_','W1','cue','{"cue":"escalate","data":{"persona":"it","private":false},"job":{"message":{"id":"m4","place":{"platform":"memory","workspace":"W1","channel":"C1","channel_name":"general"},"author":{"id":"cy","name":"Cy"},"text":"Where do I find a standing desk?","sent_at":1798209432.5618134,"mentions_bot":true},"conversation":"memory:W1:C1:m4","reason":"it mentions the bot","opens_thread":true,"revision":1},"private":false}','cy','m4',0,1.79820943256846332552e+09);
CREATE TABLE channels (
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	persona VARCHAR,
	listen VARCHAR,
	on_unknown VARCHAR,
	paused BOOLEAN NOT NULL,
	PRIMARY KEY (workspace, channel)
);
CREATE TABLE conversations (
	"key" VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	asker VARCHAR,
	crowded BOOLEAN NOT NULL,
	escalated BOOLEAN NOT NULL,
	state JSON NOT NULL,
	summary TEXT NOT NULL,
	summarised_to INTEGER NOT NULL,
	erasures INTEGER NOT NULL,
	read_to FLOAT NOT NULL,
	updated_at FLOAT NOT NULL,
	PRIMARY KEY ("key")
);
INSERT INTO "conversations" VALUES('memory:W1:C1:m2','W1','ann',0,0,'{"members":{"ann":{"passages":[["knowledge/vpn.md",1]],"quoted_whole":true,"at":1798209432.5084176}}}','',0,0,1.79820943247514700887e+09,1.79820943250841760638e+09);
INSERT INTO "conversations" VALUES('memory:W1:C1:m4','W1','cy',0,0,'{"members":{"cy":{"at":1798209432.564702}}}','',0,0,1.79820943256181335449e+09,1.79820943256470203402e+09);
INSERT INTO "conversations" VALUES('memory:W1:C2:m5','W1','dee',0,0,'{}','',0,0,0.0,1.79820943257281613348e+09);
CREATE TABLE counters (
	workspace VARCHAR NOT NULL,
	day VARCHAR NOT NULL,
	subject VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	value FLOAT NOT NULL,
	PRIMARY KEY (workspace, day, subject, name)
);
INSERT INTO "counters" VALUES('W1','2026-12-25','persona:it','answered',1.0);
INSERT INTO "counters" VALUES('W1','2026-12-25','persona:it','not_helpful',1.0);
INSERT INTO "counters" VALUES('W1','2026-12-25','persona:it','unknown',1.0);
CREATE TABLE documents (
	name VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	passages TEXT NOT NULL,
	fault TEXT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "documents" VALUES('knowledge/vpn.md','75516741d81cff0a8402e6567ca9a1d8','[[["VPN", "Setting up the VPN"], "Install the Tunnelwerk client from the software portal, then sign in with your work account. The guide is at https://example.com/vpn. The client starts by itself after that.", null, ""], [["VPN", "Error E4012"], "Error E4012 means that your VPN certificate has expired. Renew it in the portal.", null, ""]]','');
CREATE TABLE escalations (
	conversation VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	question TEXT NOT NULL,
	link VARCHAR NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (conversation)
);
CREATE TABLE faq (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	question TEXT NOT NULL,
	answer TEXT NOT NULL,
	limits JSON,
	expires_at FLOAT,
	author VARCHAR NOT NULL,
	asker VARCHAR NOT NULL,
	writer VARCHAR NOT NULL,
	at FLOAT NOT NULL
);
INSERT INTO "faq" VALUES(1,'W1','it','When is the office open?','From eight to six.',NULL,NULL,'root','','',1.79820943245657086377e+09);
CREATE TABLE forgotten (
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (workspace, member)
);
CREATE TABLE homes (
	platform VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	PRIMARY KEY (platform, member)
);
CREATE TABLE inbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	platform VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	identity VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	author VARCHAR NOT NULL,
	conversation VARCHAR NOT NULL,
	state VARCHAR NOT NULL,
	attempts INTEGER NOT NULL,
	tries INTEGER NOT NULL,
	counts BOOLEAN NOT NULL,
	job JSON,
	reply JSON,
	received_at FLOAT NOT NULL,
	CONSTRAINT uq_inbox UNIQUE (platform, channel, identity)
);
INSERT INTO "inbox" VALUES(1,'memory','C1','m2','m2','W1','ann','memory:W1:C1:m2','done',1,1,1,NULL,NULL,1.79820943249994516371e+09);
INSERT INTO "inbox" VALUES(2,'memory','C1','m4','m4','W1','cy','memory:W1:C1:m4','done',1,1,1,NULL,NULL,1.79820943256309628485e+09);
INSERT INTO "inbox" VALUES(3,'memory','C2','m5','m5','W1','dee','memory:W1:C2:m5','waiting',0,0,1,'{"message":{"id":"m5","place":{"platform":"memory","workspace":"W1","channel":"C2","channel_name":"it-help"},"author":{"id":"dee","name":"Dee"},"text":"How do I set up the VPN?","sent_at":1798209432.5722558,"mentions_bot":true},"conversation":"memory:W1:C2:m5","reason":"it mentions the bot","opens_thread":true,"revision":1}',NULL,1.79820943257346510879e+09);
CREATE TABLE items (
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	id VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	title TEXT NOT NULL,
	content TEXT NOT NULL,
	private BOOLEAN NOT NULL,
	limits JSON,
	updated_at FLOAT NOT NULL,
	PRIMARY KEY (workspace, member, id)
);
CREATE TABLE lines (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	conversation VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	role VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	persona VARCHAR,
	text TEXT NOT NULL,
	message VARCHAR NOT NULL,
	private BOOLEAN NOT NULL,
	limits JSON,
	at FLOAT NOT NULL
);
INSERT INTO "lines" VALUES(1,'memory:W1:C1:m2','W1','user','ann','Ann',NULL,'What does error E4012 mean?','m2',0,NULL,1.79820943250841760638e+09);
INSERT INTO "lines" VALUES(2,'memory:W1:C1:m2','W1','assistant','ann','Ida','it','Error E4012 means that your VPN certificate has expired. Renew it in the portal.','m2',0,NULL,1.79820943250841760638e+09);
INSERT INTO "lines" VALUES(3,'memory:W1:C1:m4','W1','user','cy','Cy',NULL,'Where do I find a standing desk?','m4',0,NULL,1.79820943256470203402e+09);
INSERT INTO "lines" VALUES(4,'memory:W1:C1:m4','W1','assistant','cy','Ida','it','I don''t know. I couldn''t find that in my documents.','m4',0,NULL,1.79820943256470203402e+09);
CREATE TABLE marks (
	name VARCHAR NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (name)
);
CREATE TABLE outbox (
	inbox_id INTEGER NOT NULL,
	post INTEGER NOT NULL,
	part INTEGER NOT NULL,
	place JSON NOT NULL,
	shown JSON,
	message VARCHAR,
	via VARCHAR NOT NULL,
	PRIMARY KEY (inbox_id, post, part)
);
INSERT INTO "outbox" VALUES(1,0,0,'{"platform":"memory","workspace":"W1","channel":"C1","thread":"m2","channel_name":"general"}','{"text":"Error E4012 means that your VPN certificate has expired. Renew it in the portal.","speaker":{"persona":"it","name":"Ida"},"sources":[{"document":"knowledge/vpn.md","title":"VPN › Error E4012"}],"buttons":[{"id":"ium3tWtZiP6ecFlI","label":"Show passage"},{"id":"DAvoDQTcnLnQOAaC","label":"Helpful"},{"id":"XnR0XnIHfRrrv99U","label":"Not helpful"},{"id":"jeAVn5e4ahRNmLLN","label":"Ask a person"}]}','p1','');
INSERT INTO "outbox" VALUES(2,0,0,'{"platform":"memory","workspace":"W1","channel":"C1","thread":"m4","channel_name":"general"}','{"text":"I don''t know. I couldn''t find that in my documents.","speaker":{"persona":"it","name":"Ida"},"buttons":[{"id":"Ta_UaU1r-4RcYqp_","label":"Ask a person"}]}','p2','');
CREATE TABLE persona_edits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	text TEXT NOT NULL,
	author VARCHAR NOT NULL,
	at FLOAT NOT NULL
);
CREATE TABLE pinned_names (
	workspace VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	PRIMARY KEY (workspace, name)
);
CREATE TABLE retired_texts (
	digest VARCHAR NOT NULL,
	retired_at FLOAT NOT NULL,
	PRIMARY KEY (digest)
);
CREATE TABLE snapshots (
	conversation VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	state JSON NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (conversation)
);
CREATE TABLE specialist_lines (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	conversation VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	path VARCHAR NOT NULL,
	inherit VARCHAR NOT NULL,
	role VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	persona VARCHAR,
	text TEXT NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	turn VARCHAR NOT NULL,
	private BOOLEAN NOT NULL,
	personal BOOLEAN NOT NULL,
	limits JSON,
	at FLOAT NOT NULL
);
CREATE TABLE tool_journal (
	inbox_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	tool VARCHAR NOT NULL,
	arguments JSON NOT NULL,
	result JSON,
	at FLOAT NOT NULL,
	PRIMARY KEY (inbox_id, number)
);
CREATE TABLE traces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	thread VARCHAR,
	identity VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	author VARCHAR NOT NULL,
	conversation VARCHAR,
	reason VARCHAR NOT NULL,
	persona VARCHAR,
	outcome VARCHAR NOT NULL,
	private BOOLEAN NOT NULL,
	question TEXT,
	gap BOOLEAN NOT NULL,
	limits JSON,
	steps JSON NOT NULL,
	at FLOAT NOT NULL,
	CONSTRAINT uq_traces UNIQUE (workspace, channel, identity)
);
INSERT INTO "traces" VALUES(1,'W1','C1','m2','m2','m2','ann','memory:W1:C1:m2','it mentions the bot','it','answered',0,'What does error E4012 mean?',1,NULL,'[{"stage":"recall","ms":8.2,"lines":0},{"stage":"cast","ms":0.1,"speaker":"it"},{"stage":"screen in","ms":1.2,"safety":"safe","topic":"related","type":"simple_query"},{"stage":"route","ms":0.2,"decision":"stay","because":"no scopes to compare"},{"stage":"retrieve","ms":1.8,"of":"it","confidence":0.99,"answers":true,"passages":[{"title":"VPN › Error E4012","score":0.95}]},{"stage":"respond","ms":10.0,"by":"quoting"},{"stage":"screen out","ms":0.4,"passed":true},{"stage":"total","calls":0,"tokens":0,"cost":0.0}]',1.79820943254144692416e+09);
INSERT INTO "traces" VALUES(2,'W1','C1','m4','m4','m4','cy','memory:W1:C1:m4','it mentions the bot','it','unknown',0,'Where do I find a standing desk?',1,NULL,'[{"stage":"recall","ms":0.9,"lines":0},{"stage":"cast","ms":0.1,"speaker":"it"},{"stage":"screen in","ms":0.6,"safety":"safe","topic":"related","type":"simple_query"},{"stage":"route","ms":0.3,"decision":"stay","because":"no scopes to compare"},{"stage":"retrieve","ms":1.4,"of":"it","confidence":0,"answers":false},{"stage":"respond","ms":0.0,"by":"a canned reply"},{"stage":"screen out","ms":0.3,"passed":true},{"stage":"total","calls":0,"tokens":0,"cost":0.0}]',1.79820943256992673868e+09);
CREATE TABLE uploads (
	workspace VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	author VARCHAR NOT NULL,
	added_at FLOAT NOT NULL,
	passages TEXT NOT NULL,
	PRIMARY KEY (workspace, persona, name)
);
CREATE TABLE vectors (
	model VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	vector BLOB NOT NULL,
	PRIMARY KEY (model, digest)
);
CREATE TABLE votes (
	workspace VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	helpful BOOLEAN NOT NULL,
	day VARCHAR NOT NULL,
	PRIMARY KEY (workspace, message, member)
);
INSERT INTO "votes" VALUES('W1','m2','bob',0,'2026-12-25');
CREATE TABLE workspaces (
	id VARCHAR NOT NULL,
	platform VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	founding BOOLEAN NOT NULL,
	overrides JSON NOT NULL,
	revision INTEGER NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "workspaces" VALUES('W1','memory','Acme',1,'{}',1);
CREATE INDEX ix_audit_workspace ON audit (workspace);
CREATE INDEX ix_buttons_message ON buttons (message);
CREATE INDEX ix_conversations_updated_at ON conversations (updated_at);
CREATE INDEX ix_escalations_workspace ON escalations (workspace);
CREATE INDEX ix_faq_workspace ON faq (workspace);
CREATE INDEX ix_inbox_message ON inbox (message);
CREATE INDEX ix_inbox_state_workspace_author ON inbox (state, workspace, author);
CREATE INDEX ix_inbox_workspace_author_received_at ON inbox (workspace, author, received_at);
CREATE INDEX ix_lines_conversation_id ON lines (conversation, id);
CREATE INDEX ix_lines_message ON lines (message);
CREATE INDEX ix_outbox_message ON outbox (message);
CREATE INDEX ix_persona_edits_workspace ON persona_edits (workspace);
CREATE INDEX ix_retired_texts_retired_at ON retired_texts (retired_at);
CREATE INDEX ix_specialist_lines_conversation_path ON specialist_lines (conversation, path);
CREATE INDEX ix_specialist_lines_message ON specialist_lines (message);
CREATE INDEX ix_tool_journal_message ON tool_journal (message);
CREATE INDEX ix_traces_message ON traces (message);
CREATE INDEX ix_traces_workspace_channel_at ON traces (workspace, channel, at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('faq',1);
INSERT INTO "sqlite_sequence" VALUES('audit',1);
INSERT INTO "sqlite_sequence" VALUES('inbox',3);
INSERT INTO "sqlite_sequence" VALUES('lines',4);
INSERT INTO "sqlite_sequence" VALUES('traces',2);
COMMIT;
