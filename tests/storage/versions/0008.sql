-- Made by `python -m scripts.schema fixture`.
BEGIN TRANSACTION;
CREATE TABLE added_sources (
	workspace VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	address VARCHAR NOT NULL,
	PRIMARY KEY (workspace, persona, address)
);
INSERT INTO "added_sources" VALUES('workspace o''clock ☕','persona o''clock ☕','address o''clock ☕');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
CREATE TABLE api_chats (
	conversation VARCHAR NOT NULL,
	fingerprint VARCHAR NOT NULL,
	PRIMARY KEY (conversation)
);
INSERT INTO "api_chats" VALUES('conversation o''clock ☕','fingerprint o''clock ☕');
CREATE TABLE api_keys (
	digest VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	personas JSON NOT NULL,
	roles JSON NOT NULL,
	per_minute INTEGER NOT NULL,
	created_at FLOAT NOT NULL,
	used_at FLOAT,
	removed_at FLOAT,
	PRIMARY KEY (digest)
);
INSERT INTO "api_keys" VALUES('digest o''clock ☕','name o''clock ☕','workspace o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}','{"said":"café ☕","list":[1,2.5,null]}',7,1.70000000012345600132e+09,1.70000000012345600132e+09,1.70000000012345600132e+09);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	what TEXT NOT NULL,
	at FLOAT NOT NULL
);
INSERT INTO "audit" VALUES(7,'workspace o''clock ☕','member o''clock ☕','name o''clock ☕','what o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE buttons (
	id VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	data JSON NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	used BOOLEAN NOT NULL,
	created_at FLOAT NOT NULL, channel VARCHAR DEFAULT '' NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "buttons" VALUES('id o''clock ☕','workspace o''clock ☕','kind o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}','member o''clock ☕','message o''clock ☕',1,1.70000000012345600132e+09,'channel o''clock ☕');
CREATE TABLE channels (
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	persona VARCHAR,
	listen VARCHAR,
	on_unknown VARCHAR,
	paused BOOLEAN NOT NULL,
	PRIMARY KEY (workspace, channel)
);
INSERT INTO "channels" VALUES('workspace o''clock ☕','channel o''clock ☕','persona o''clock ☕','listen o''clock ☕','on_unknown o''clock ☕',1);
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
INSERT INTO "conversations" VALUES('key o''clock ☕','workspace o''clock ☕','asker o''clock ☕',1,1,'{"said":"café ☕","list":[1,2.5,null]}','summary o''clock ☕',7,7,1.70000000012345600132e+09,1.70000000012345600132e+09);
CREATE TABLE counters (
	workspace VARCHAR NOT NULL,
	day VARCHAR NOT NULL,
	subject VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	value FLOAT NOT NULL,
	PRIMARY KEY (workspace, day, subject, name)
);
INSERT INTO "counters" VALUES('workspace o''clock ☕','day o''clock ☕','subject o''clock ☕','name o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE documents (
	name VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	passages TEXT NOT NULL,
	fault TEXT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "documents" VALUES('name o''clock ☕','digest o''clock ☕','passages o''clock ☕','fault o''clock ☕');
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
INSERT INTO "escalations" VALUES('conversation o''clock ☕','workspace o''clock ☕','channel o''clock ☕','message o''clock ☕','member o''clock ☕','name o''clock ☕','persona o''clock ☕','question o''clock ☕','link o''clock ☕',1.70000000012345600132e+09);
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
INSERT INTO "faq" VALUES(7,'workspace o''clock ☕','persona o''clock ☕','question o''clock ☕','answer o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,'author o''clock ☕','asker o''clock ☕','writer o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE forgotten (
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (workspace, member)
);
INSERT INTO "forgotten" VALUES('workspace o''clock ☕','member o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE homes (
	platform VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	PRIMARY KEY (platform, member)
);
INSERT INTO "homes" VALUES('platform o''clock ☕','member o''clock ☕','workspace o''clock ☕');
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
INSERT INTO "inbox" VALUES(7,'platform o''clock ☕','channel o''clock ☕','identity o''clock ☕','message o''clock ☕','workspace o''clock ☕','author o''clock ☕','conversation o''clock ☕','state o''clock ☕',7,7,1,'{"said":"café ☕","list":[1,2.5,null]}','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09);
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
INSERT INTO "items" VALUES('workspace o''clock ☕','member o''clock ☕','id o''clock ☕','kind o''clock ☕','title o''clock ☕','content o''clock ☕',1,'{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09);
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
, channel VARCHAR DEFAULT '' NOT NULL);
INSERT INTO "lines" VALUES(7,'conversation o''clock ☕','workspace o''clock ☕','role o''clock ☕','member o''clock ☕','name o''clock ☕','persona o''clock ☕','text o''clock ☕','message o''clock ☕',1,'{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,'channel o''clock ☕');
CREATE TABLE marks (
	name VARCHAR NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('name o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE offers (
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	"key" VARCHAR NOT NULL,
	asker VARCHAR NOT NULL,
	answer INTEGER,
	quotation JSON,
	settled BOOLEAN NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (workspace, channel, message, "key")
);
INSERT INTO "offers" VALUES('workspace o''clock ☕','channel o''clock ☕','message o''clock ☕','key o''clock ☕','asker o''clock ☕',7,'{"said":"café ☕","list":[1,2.5,null]}',1,1.70000000012345600132e+09);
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
INSERT INTO "outbox" VALUES(7,7,7,'{"said":"café ☕","list":[1,2.5,null]}','{"said":"café ☕","list":[1,2.5,null]}','message o''clock ☕','via o''clock ☕');
CREATE TABLE persona_edits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	persona VARCHAR NOT NULL,
	text TEXT NOT NULL,
	author VARCHAR NOT NULL,
	at FLOAT NOT NULL
);
INSERT INTO "persona_edits" VALUES(7,'workspace o''clock ☕','persona o''clock ☕','text o''clock ☕','author o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE pinned_names (
	workspace VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	PRIMARY KEY (workspace, name)
);
INSERT INTO "pinned_names" VALUES('workspace o''clock ☕','name o''clock ☕','channel o''clock ☕');
CREATE TABLE "remote_documents" (
	source VARCHAR NOT NULL,
	path VARCHAR NOT NULL,
	address VARCHAR NOT NULL,
	version VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	reader VARCHAR NOT NULL,
	fault TEXT NOT NULL,
	links TEXT NOT NULL,
	passages TEXT NOT NULL,
	has_text BOOLEAN DEFAULT 1 NOT NULL,
	PRIMARY KEY (source, path)
);
INSERT INTO "remote_documents" VALUES('source o''clock ☕','path o''clock ☕','address o''clock ☕','version o''clock ☕','digest o''clock ☕','reader o''clock ☕','fault o''clock ☕','links o''clock ☕','passages o''clock ☕',1);
CREATE TABLE remote_sources (
	"key" VARCHAR NOT NULL,
	revision VARCHAR NOT NULL,
	holder VARCHAR NOT NULL,
	held_until FLOAT NOT NULL,
	progress INTEGER NOT NULL,
	report JSON NOT NULL,
	PRIMARY KEY ("key")
);
INSERT INTO "remote_sources" VALUES('key o''clock ☕','revision o''clock ☕','holder o''clock ☕',1.70000000012345600132e+09,7,'{"said":"café ☕","list":[1,2.5,null]}');
CREATE TABLE retired_texts (
	digest VARCHAR NOT NULL,
	retired_at FLOAT NOT NULL,
	PRIMARY KEY (digest)
);
INSERT INTO "retired_texts" VALUES('digest o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE sign_ins (
	digest VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	spent BOOLEAN NOT NULL,
	expires_at FLOAT NOT NULL,
	PRIMARY KEY (digest)
);
INSERT INTO "sign_ins" VALUES('digest o''clock ☕','kind o''clock ☕','workspace o''clock ☕','member o''clock ☕',1,1.70000000012345600132e+09);
CREATE TABLE snapshots (
	conversation VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	state JSON NOT NULL,
	at FLOAT NOT NULL,
	PRIMARY KEY (conversation)
);
INSERT INTO "snapshots" VALUES('conversation o''clock ☕','workspace o''clock ☕','member o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09);
CREATE TABLE solved_messages (
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	thread VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	PRIMARY KEY (workspace, channel, thread, message)
);
INSERT INTO "solved_messages" VALUES('workspace o''clock ☕','channel o''clock ☕','thread o''clock ☕','message o''clock ☕','member o''clock ☕');
CREATE TABLE solved_threads (
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	thread VARCHAR NOT NULL,
	decided_by VARCHAR NOT NULL,
	question TEXT NOT NULL,
	answer TEXT NOT NULL,
	accepted VARCHAR NOT NULL,
	link VARCHAR NOT NULL,
	answered_at FLOAT NOT NULL,
	changed_at FLOAT NOT NULL,
	checked_at FLOAT NOT NULL,
	PRIMARY KEY (workspace, channel, thread)
);
INSERT INTO "solved_threads" VALUES('workspace o''clock ☕','channel o''clock ☕','thread o''clock ☕','decided_by o''clock ☕','question o''clock ☕','answer o''clock ☕','accepted o''clock ☕','link o''clock ☕',1.70000000012345600132e+09,1.70000000012345600132e+09,1.70000000012345600132e+09);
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
, channel VARCHAR DEFAULT '' NOT NULL);
INSERT INTO "specialist_lines" VALUES(7,'conversation o''clock ☕','workspace o''clock ☕','path o''clock ☕','inherit o''clock ☕','role o''clock ☕','name o''clock ☕','persona o''clock ☕','text o''clock ☕','member o''clock ☕','message o''clock ☕','turn o''clock ☕',1,1,'{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,'channel o''clock ☕');
CREATE TABLE staff_answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	workspace VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	thread VARCHAR,
	message VARCHAR NOT NULL,
	writer VARCHAR NOT NULL,
	asked VARCHAR NOT NULL,
	asker VARCHAR NOT NULL,
	text TEXT NOT NULL,
	at FLOAT NOT NULL,
	CONSTRAINT uq_staff_answers UNIQUE (workspace, channel, message)
);
INSERT INTO "staff_answers" VALUES(7,'workspace o''clock ☕','channel o''clock ☕','thread o''clock ☕','message o''clock ☕','writer o''clock ☕','asked o''clock ☕','asker o''clock ☕','text o''clock ☕',1.70000000012345600132e+09);
CREATE TABLE tool_journal (
	inbox_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	tool VARCHAR NOT NULL,
	arguments JSON NOT NULL,
	result JSON,
	at FLOAT NOT NULL, channel VARCHAR DEFAULT '' NOT NULL,
	PRIMARY KEY (inbox_id, number)
);
INSERT INTO "tool_journal" VALUES(7,7,'workspace o''clock ☕','member o''clock ☕','message o''clock ☕','tool o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,'channel o''clock ☕');
CREATE TABLE tool_results (
	"key" VARCHAR NOT NULL,
	workspace VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	message VARCHAR NOT NULL,
	channel VARCHAR NOT NULL,
	claim VARCHAR NOT NULL,
	result JSON,
	at FLOAT NOT NULL,
	expires_at FLOAT,
	PRIMARY KEY ("key")
);
INSERT INTO "tool_results" VALUES('key o''clock ☕','workspace o''clock ☕','member o''clock ☕','message o''clock ☕','channel o''clock ☕','claim o''clock ☕','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,1.70000000012345600132e+09);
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
	at FLOAT NOT NULL, review VARCHAR,
	CONSTRAINT uq_traces UNIQUE (workspace, channel, identity)
);
INSERT INTO "traces" VALUES(7,'workspace o''clock ☕','channel o''clock ☕','thread o''clock ☕','identity o''clock ☕','message o''clock ☕','author o''clock ☕','conversation o''clock ☕','reason o''clock ☕','persona o''clock ☕','outcome o''clock ☕',1,'question o''clock ☕',1,'{"said":"café ☕","list":[1,2.5,null]}','{"said":"café ☕","list":[1,2.5,null]}',1.70000000012345600132e+09,'review o''clock ☕');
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
INSERT INTO "uploads" VALUES('workspace o''clock ☕','persona o''clock ☕','name o''clock ☕','digest o''clock ☕','author o''clock ☕',1.70000000012345600132e+09,'passages o''clock ☕');
CREATE TABLE vectors (
	model VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	vector BLOB NOT NULL,
	PRIMARY KEY (model, digest)
);
INSERT INTO "vectors" VALUES('model o''clock ☕','digest o''clock ☕',X'00FF20766563746F72');
CREATE TABLE "votes" (
	workspace VARCHAR NOT NULL,
	channel VARCHAR DEFAULT '' NOT NULL,
	message VARCHAR NOT NULL,
	member VARCHAR NOT NULL,
	helpful BOOLEAN NOT NULL,
	day VARCHAR NOT NULL,
	PRIMARY KEY (workspace, channel, message, member)
);
INSERT INTO "votes" VALUES('workspace o''clock ☕','channel o''clock ☕','message o''clock ☕','member o''clock ☕',1,'day o''clock ☕');
CREATE TABLE workspaces (
	id VARCHAR NOT NULL,
	platform VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	founding BOOLEAN NOT NULL,
	overrides JSON NOT NULL,
	revision INTEGER NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "workspaces" VALUES('id o''clock ☕','platform o''clock ☕','name o''clock ☕',1,'{"said":"café ☕","list":[1,2.5,null]}',7);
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
CREATE INDEX ix_traces_conversations ON traces (conversation, at, id) WHERE conversation IS NOT NULL;
CREATE INDEX ix_traces_gaps ON traces (workspace, at) WHERE gap = 1;
CREATE INDEX ix_traces_reviews ON traces (workspace, review, at) WHERE review IS NOT NULL;
CREATE INDEX ix_traces_turns ON traces (workspace, at, id) WHERE conversation IS NOT NULL;
CREATE INDEX ix_api_chats_fingerprint ON api_chats (fingerprint);
CREATE INDEX ix_offers_message ON offers (message);
CREATE INDEX ix_solved_messages_message ON solved_messages (message);
CREATE INDEX ix_staff_answers_asked ON staff_answers (asked);
CREATE INDEX ix_staff_answers_message ON staff_answers (message);
CREATE INDEX ix_tool_results_message ON tool_results (message);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit',7);
INSERT INTO "sqlite_sequence" VALUES('faq',7);
INSERT INTO "sqlite_sequence" VALUES('inbox',7);
INSERT INTO "sqlite_sequence" VALUES('lines',7);
INSERT INTO "sqlite_sequence" VALUES('persona_edits',7);
INSERT INTO "sqlite_sequence" VALUES('specialist_lines',7);
INSERT INTO "sqlite_sequence" VALUES('staff_answers',7);
INSERT INTO "sqlite_sequence" VALUES('traces',7);
COMMIT;
