import { closeSync, existsSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Span, TalkspanEvent } from '../common/events.ts';
import { sleep, TimeoutError } from '../common/timeout.ts';
import { PRIVATE_FILE_MODE } from '../io/atomic-file.ts';
import { restrictToOwner } from './event-file.ts';
import type { Sink } from './sink.ts';

const SCHEMA_VERSION = 1;
/** "Tksp", which marks the file as talkspan's. */
const APPLICATION_ID = 0x546b7370;
const SQLITE_BUSY = 5;
const LOCK_TIMEOUT_MS = 5_000;
const LOCK_POLL_MS = 20;

const SCHEMA = `
  BEGIN;
  CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    type TEXT NOT NULL,
    source TEXT NOT NULL,
    start REAL,
    "end" REAL,
    at TEXT,
    json TEXT NOT NULL
  );
  CREATE INDEX events_by_run ON events (run, type);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${SCHEMA_VERSION};
  COMMIT;
`;

/** Opens a database of events. For writing, it is created if need be, and restricted to its owner. */
function openDatabase(path: string, isForWriting: boolean): DatabaseSync {
  // SQLite gives the side files the mode of the database file.
  if (isForWriting && !existsSync(path)) closeSync(openSync(path, 'a', PRIVATE_FILE_MODE));
  // An absolute path cannot be taken for a URI or for `:memory:`.
  const database = new DatabaseSync(resolve(path), { timeout: LOCK_TIMEOUT_MS });
  const queryNumber = (sql: string): number => Object.values(database.prepare(sql).get()!)[0] as number;
  try {
    if (isForWriting && queryNumber('SELECT count(*) FROM sqlite_master') === 0) database.exec(SCHEMA);
    const [applicationId, version] = [queryNumber('PRAGMA application_id'), queryNumber('PRAGMA user_version')];
    if (applicationId !== APPLICATION_ID)
      throw new Error(`another program's database: application_id is ${applicationId}; expected ${APPLICATION_ID}`);
    if (version !== SCHEMA_VERSION) throw new Error(`the schema is version ${version}; expected ${SCHEMA_VERSION}`);
    if (!isForWriting) return database;
    for (const suffix of ['', '-wal', '-shm']) restrictToOwner(database.location()! + suffix);
    // SQLite's own wait for a lock would block the event loop, and so every other sink.
    database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA busy_timeout = 0');
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/**
 * Calls `handleRow` with each stored event as JSON, its row ID and its run, in the order in which they were written.
 *
 * @throws Error if the file is not a database of events, or has another schema version.
 */
export async function readSqlite(
  path: string,
  handleRow: (json: string, id: number, run: number) => void,
): Promise<void> {
  using database = openDatabase(path, false);
  // Many rows come as one string, because each value that crosses from the native library costs more than parsing it.
  const selectPage = database.prepare(
    `SELECT max(id) AS lastId, group_concat(id || ' ' || run || ' ' || json, char(10)) AS rows
     FROM (SELECT id, run, json FROM events WHERE id > ? ORDER BY id LIMIT 2000)`,
  );
  for (let afterId = 0; ;) {
    const { lastId, rows } = selectPage.get(afterId) as { lastId: number; rows: string | null };
    if (rows === null) return;
    for (const row of rows.split('\n')) {
      const [id, run] = row.split(' ', 2);
      handleRow(row.slice(id.length + run.length + 2), Number(id), Number(run));
    }
    afterId = lastId;
    await yieldToEventLoop();
  }
}

export interface SqliteOptions {
  /** How long a write waits for another connection's lock before it fails. The default is 5,000 ms. */
  lockTimeoutMs?: number;
}

/** Adds each event to an SQLite database, in its own transaction. */
export class SqliteSink implements Sink {
  private readonly database: DatabaseSync;
  private readonly insert: StatementSync;
  private readonly lockTimeoutMs: number;
  /** The row ID of the run's first event, which is unique even if several processes share the file. */
  private run: number | bigint | null = null;

  /** @throws Error if the file is another program's database, or has another schema version. */
  constructor(path: string, { lockTimeoutMs = LOCK_TIMEOUT_MS }: SqliteOptions = {}) {
    this.database = openDatabase(path, true);
    this.insert = this.database.prepare(
      `INSERT INTO events (run, type, source, start, "end", at, json)
       VALUES (coalesce(?, (SELECT coalesce(max(id), 0) + 1 FROM events)), ?, ?, ?, ?, ?, ?)`,
    );
    this.lockTimeoutMs = lockTimeoutMs;
  }

  /** Resolves when the event is committed. Unless the database is locked, that is before this returns. */
  async write(event: TalkspanEvent): Promise<void> {
    const deadlineMs = performance.now() + this.lockTimeoutMs;
    while (!this.tryInsert(event)) {
      if (performance.now() > deadlineMs) throw new TimeoutError('waiting for the database lock', this.lockTimeoutMs);
      await sleep(LOCK_POLL_MS);
    }
  }

  /**
   * Continues the last run that `talkspan sync` stored for a watch, so that a run stays whole across syncs.
   *
   * @returns The `sequence` of the last event that is stored for `source`, or 0.
   */
  resumeSource(source: string): number {
    // A flush for each event would make a day's sync take a minute. What a power failure loses is fetched again.
    this.database.exec('PRAGMA synchronous = NORMAL');
    const row = this.database
      .prepare(
        `SELECT run, json ->> 'sequence' AS sequence FROM events
         WHERE source = ? AND sequence IS NOT NULL ORDER BY id DESC LIMIT 1`,
      )
      .get(source) as { run: number; sequence: number } | undefined;
    this.run = row?.run ?? null;
    return row?.sequence ?? 0;
  }

  close(): void {
    this.database.close();
  }

  /** Returns false if another connection holds the write lock. */
  private tryInsert(event: TalkspanEvent & Partial<Span>): boolean {
    const { type, source, at = null, start = null, end = null } = event;
    if (type === 'begin') this.run = null;
    try {
      const { lastInsertRowid } = this.insert.run(this.run, type, source, start, end, at, JSON.stringify(event));
      this.run ??= lastInsertRowid;
      return true;
    } catch (error) {
      // The low byte of an extended result code is the primary one.
      if ((((error as { errcode?: number }).errcode ?? 0) & 0xff) === SQLITE_BUSY) return false;
      throw error;
    }
  }
}
