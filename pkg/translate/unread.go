package translate

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationUnread marks an empty Secret or ConfigMap that stands for one which the operator has no room for. Its value says why.
const AnnotationUnread = "gatehouse.dev/unread"

// CheckRead returns an error if the Secret or ConfigMap is nil, or stands for one that was not read.
func CheckRead[T any, P interface {
	*T
	metav1.Object
}](ref Ref, object P) error {
	if object == nil {
		return fmt.Errorf("%s does not exist", ref)
	}
	if cause := object.GetAnnotations()[AnnotationUnread]; cause != "" {
		return fmt.Errorf("%s is not read, because %s", ref, cause)
	}
	return nil
}
