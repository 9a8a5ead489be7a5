package instance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// recheckInterval is how often a name conflict is checked. The caches do not hold the conflicting object, so its deletion causes no event.
const recheckInterval = 5 * time.Second

// errInstanceDeleted ends the sync of an instance that is gone or about to go. The deletion event causes the next sync.
var errInstanceDeleted = errors.New("the instance is being deleted")

// A permanentError is one that a retry cannot fix. It is reported in a condition, and the instance waits for a change.
type permanentError struct {
	reason  string
	message string
}

func (e *permanentError) Error() string { return e.message }

func permanentErrorf(reason, format string, args ...any) error {
	return &permanentError{reason: reason, message: fmt.Sprintf(format, args...)}
}

// withoutPermanent returns the parts of a joined error that are worth a retry.
func withoutPermanent(err error) error {
	return errors.Join(slices.DeleteFunc(flatten(err), func(err error) bool {
		_, permanent := errors.AsType[*permanentError](err)
		return permanent
	})...)
}

// needsRecheck reports whether the error can go away without an event.
func needsRecheck(err error) bool {
	return anyError(err, func(err error) bool {
		permanent, ok := errors.AsType[*permanentError](err)
		return ok && (permanent.reason == v1alpha1.ReasonNameConflict || permanent.reason == v1alpha1.ReasonChildTerminating)
	})
}

// anyError is needed because apierrors' predicates look only at the first of several joined errors.
func anyError(err error, predicate func(error) bool) bool {
	return slices.ContainsFunc(flatten(err), predicate)
}

// flatten undoes errors.Join.
func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, err := range joined.Unwrap() {
		all = append(all, flatten(err)...)
	}
	return all
}
