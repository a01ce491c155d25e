/** A sign-in's cookie counts on a POST only with this header, of any value. Another site's page cannot add it. */
export const csrfHeader = 'x-planhouse-console'

/** Carries a laptop's token on the routes of a space, where `Authorization` holds the link's capability. */
export const deviceHeader = 'x-planhouse-device'
