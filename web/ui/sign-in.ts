// While a person is at the identity provider, their tab keeps the address that they came from. That address may hold
// a Plan's key, so it is in no request and no redirect.

const returnKey = 'planhouse:return-to'

/** Leaves for the sign-in page, which brings the person back here. `root` is the server's address from this page. */
export function goSignIn(root: string): void {
  sessionStorage.setItem(returnKey, location.href)
  location.assign(`${root}/sign-in`)
}

export function returnFromSignIn(): void {
  const address = sessionStorage.getItem(returnKey) ?? 'console'
  sessionStorage.removeItem(returnKey)
  location.replace(address)
}
