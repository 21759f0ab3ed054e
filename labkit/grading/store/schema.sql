-- Format 2. A column that is marked JSON holds the fields of the record named, from results.py.

CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS submissions (
    id INTEGER PRIMARY KEY,
    system TEXT NOT NULL,
    sender TEXT NOT NULL,
    name TEXT NOT NULL,
    reply TEXT NOT NULL DEFAULT '',  -- this and late are the graded file's, if there is one
    late INTEGER NOT NULL DEFAULT 0,
    owners TEXT,   -- JSON list of students' keys
    file INTEGER,
    result TEXT,   -- JSON Result; NULL until a run has ended
    UNIQUE (system, sender)
);
CREATE INDEX IF NOT EXISTS submissions_by_name ON submissions (name);

-- Every notebook that was ever handed in. The newest has the greatest attempt, received and saved.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY,
    submission INTEGER NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    attempt REAL NOT NULL,
    received REAL NOT NULL,
    saved REAL NOT NULL,
    reply TEXT NOT NULL,
    late INTEGER NOT NULL,
    problem TEXT NOT NULL,  -- why there is no content
    content BLOB NOT NULL,
    UNIQUE (submission, name, digest)
);

-- The marks of each piece of code that has been run, so that it need not be run again.
CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, marks TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS answers (
    submission INTEGER NOT NULL,
    exercise TEXT NOT NULL,
    position INTEGER,  -- of its group at the desk; NULL if the submission counts for nobody
    pending INTEGER NOT NULL DEFAULT 0,  -- it needs a marker
    decision TEXT,     -- JSON Decision
    marked_on TEXT NOT NULL DEFAULT '',
    marker TEXT NOT NULL DEFAULT '',
    extras TEXT NOT NULL DEFAULT '{}',  -- JSON: a marker's own columns in written.csv
    response TEXT NOT NULL,  -- JSON Response
    PRIMARY KEY (submission, exercise)
);
CREATE INDEX IF NOT EXISTS answers_in_order ON answers (exercise, position, submission);
CREATE INDEX IF NOT EXISTS answers_pending ON answers (exercise, position, submission) WHERE pending;

CREATE TABLE IF NOT EXISTS pictures (
    submission INTEGER NOT NULL,
    exercise TEXT NOT NULL,
    pictures TEXT NOT NULL,  -- JSON: data addresses by name
    PRIMARY KEY (submission, exercise)
);

CREATE TABLE IF NOT EXISTS rubric (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    exercise TEXT NOT NULL,
    text TEXT NOT NULL,
    points REAL NOT NULL,
    given TEXT  -- its text in the master; NULL if a marker added it
);

-- How many answers have each comment, so that the desk can offer the commonest again.
CREATE TABLE IF NOT EXISTS comments (
    exercise TEXT NOT NULL,
    text TEXT NOT NULL,
    uses INTEGER NOT NULL,
    PRIMARY KEY (exercise, text)
);

CREATE TABLE IF NOT EXISTS adjustments (student TEXT PRIMARY KEY, adjustment TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS similar (
    id INTEGER PRIMARY KEY,
    exercise TEXT NOT NULL,
    first INTEGER NOT NULL,
    second INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS history (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    marker TEXT NOT NULL,
    subject TEXT NOT NULL,  -- a submission's key, a student's, or "rubric"
    exercise TEXT NOT NULL,
    what TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS history_by_subject ON history (subject);
