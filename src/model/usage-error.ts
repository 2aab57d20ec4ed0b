/** The command line asks for what cannot be. No host has been contacted. */
export class UsageError extends Error {}
