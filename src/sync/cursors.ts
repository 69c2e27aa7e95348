import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { getWatchDirectory } from '../devices/watch/pairing-keys.ts';
import { PRIVATE_DIRECTORY_MODE } from '../io/atomic-file.ts';

const SQLITE_BUSY = 5;

/**
 * The last sequence number that each sink has confirmed, for one watch. Only sinks that cannot be read back need it.
 * While it is open it holds a lock, which the system releases if the process dies.
 */
export class CursorStore implements Disposable {
  private readonly database: DatabaseSync;

  /** @throws Error if another process is syncing the same watch. */
  constructor(watchId: string) {
    const directory = getWatchDirectory();
    mkdirSync(directory, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    this.database = new DatabaseSync(join(directory, `${watchId}.cursors`));
    try {
      this.database.exec(`
        PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        BEGIN EXCLUSIVE;
        CREATE TABLE IF NOT EXISTS cursors (sink_hash TEXT PRIMARY KEY, sequence INTEGER NOT NULL);
        COMMIT`);
    } catch (cause) {
      this.database.close();
      if ((cause as { errcode?: number }).errcode !== SQLITE_BUSY) throw cause;
      throw new Error(`another process is syncing the watch ${watchId}`, { cause });
    }
  }

  /** Returns 0 for a sink that has received nothing. */
  getSequence(sinkName: string): number {
    const row = this.database.prepare('SELECT sequence FROM cursors WHERE sink_hash = ?').get(hashName(sinkName));
    return Number(row?.sequence ?? 0);
  }

  setSequence(sinkName: string, sequence: number): void {
    this.database.prepare('REPLACE INTO cursors VALUES (?, ?)').run(hashName(sinkName), sequence);
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}

/** A URL can hold a password, so names are stored as hashes. */
const hashName = (sinkName: string): string => hash('sha256', sinkName);
