import { DatabaseSync } from 'node:sqlite';

/** Returns the rows of a query as arrays. */
export function queryRows(path, sql) {
  const database = new DatabaseSync(path, { returnArrays: true });
  const rows = Array.from(database.prepare(sql).all(), (row) => [...row]);
  database.close();
  return rows;
}

export const readStoredEvents = (path) => queryRows(path, 'SELECT json FROM events').map(([json]) => JSON.parse(json));
