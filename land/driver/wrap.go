package driver

// Wrapper is a [Session] around another, as one that logs or limits calls is. Embedding a
// Session hides its optional interfaces, and Unwrap is all that it takes to keep them.
//
// Their calls go straight to the inner session. To see one, give the wrapper that method too.
// It is called only if the inner session has the interface, which [As] then returns.
type Wrapper interface {
	Session
	// Unwrap returns the inner session.
	Unwrap() Session
}

// As returns one of a session's optional interfaces, such as [Estimator], looking through any [Wrapper].
func As[T any](session Session) (T, bool) {
	own, hasOwn := session.(T)
	wrapper, wraps := session.(Wrapper)
	if !wraps {
		return own, hasOwn
	}
	inner, ok := As[T](wrapper.Unwrap())
	if ok && hasOwn {
		return own, true
	}
	return inner, ok
}
