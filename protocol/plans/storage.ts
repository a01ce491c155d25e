/** What a server charges for each stored row besides its text, to cover the other columns and the index entries. */
export const rowBytes = 512
