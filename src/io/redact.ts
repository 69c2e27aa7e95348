// These are patterns and not `URL.parse`, because the URLs that reach error messages are those that do not parse.

/** User information runs to the last `@`, since an unescaped password may contain any character. */
const USER_INFO_PATTERNS = [
  // scheme://user:password@ and scheme://token@
  /:\/\/(?!\/)(.*@)/s,
  // A damaged separator: scheme:/user:password@, scheme//user:password@ or scheme:user:password@
  /\w\w(?::[/\\]*|;?\/\/+)([^/\\:]*:.*@)/s,
  // No scheme: user:password@. The prefixes are those of file names.
  /^(?:-[\w-]+=)?(?!replay:|sqlite:|[a-z]:[/\\])((?:[a-z][\w.%+@-]*)?:.*@)/is,
  // No host: scheme://user:password
  /:\/\/([^/[:]*:(?!\d*(?:[/?#]|$)).*)/s,
];

function findUserInfo(url: string): string | undefined {
  return USER_INFO_PATTERNS.map((pattern) => pattern.exec(url)?.[1]).find(Boolean);
}

/**
 * Returns a URL of any scheme, well-formed or not, as a message may show it: its scheme, host and port. The user
 * information, path and query can all hold secrets. A file path is returned unchanged.
 */
export function redactUrl(url: string): string {
  return url.replace(findUserInfo(url) ?? '', '').replace(/(:\/\/[^/?#]+).*/s, '$1');
}

/**
 * Removes the user information and `password` parameter of every URL in a message.
 *
 * @param knownUrls - Strings that the message may quote, such as command-line arguments. Only for these can a
 * password with white space, or a URL with a damaged scheme, be delimited.
 */
export function redactMessage(message: string, knownUrls: readonly string[] = []): string {
  return knownUrls
    .flatMap((url) => findUserInfo(url) ?? [])
    .sort((a, b) => b.length - a.length)
    .reduce((text, userInfo) => text.replaceAll(userInfo, ''), message)
    .replace(/(:\/\/)(?!\/)\S*@/g, '$1')
    .replace(/([?&]pass(?:word|wd)?=)[^&\s'"]*/gi, '$1***');
}
