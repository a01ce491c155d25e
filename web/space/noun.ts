/** What this page's link opens. */
export const noun = /\/s\/[^/]*$/.test(location.pathname) ? 'Session' : 'Plan'
