/** The release, as in package.json. It is written out so that the portable core needs no file. A test compares the two. */
export const VERSION = '0.3.0';
