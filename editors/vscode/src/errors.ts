/** Returns what was thrown as text for a notification, in which VS Code would turn "[x](command:y)" into a link. */
export function describe(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replaceAll("](", "] (");
}
