/** What a server charges for each stored row besides its text, to cover the other columns and the index entries. */
export const rowBytes = 512

/** How many spaces one request for an overview may name. */
export const maxOverviewSpaces = 1000
