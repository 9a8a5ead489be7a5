package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

const maxRetries = 100

// translateRule translates all of an HTTP rule but its name and its matches.
// It continues after an error, so that the route's ResolvedRefs condition takes every reference into account.
func translateRule(spec *gatewayv1.HTTPRouteRule, matches []routeMatch, backends *routeBackends) (*model.Rule, error) {
	rule := &model.Rule{}
	var err error
	for _, filter := range spec.Filters {
		err = cmp.Or(err, applyFilter(rule, filter, backends))
	}
	for _, ref := range spec.BackendRefs {
		destination, grants := backends.destination(ref.BackendRef)
		for _, filter := range ref.Filters {
			err = cmp.Or(err, applyHeaderFilter(&destination.Headers, filter))
		}
		if destination.Weight > 0 {
			rule.Destinations = append(rule.Destinations, destination)
			rule.Grants = append(rule.Grants, grants...)
		}
	}

	replacesPrefix := rule.Rewrite.Prefix != nil || rule.Redirect != nil && rule.Redirect.Prefix != nil
	switch {
	case err != nil:
		return nil, err
	case spec.SessionPersistence != nil:
		return nil, errors.New("sessionPersistence is not supported")
	case replacesPrefix && slices.ContainsFunc(matches, func(m routeMatch) bool { return m.Match.Path.Kind != model.Prefix }):
		return nil, errors.New("ReplacePrefixMatch needs a match of type PathPrefix")
	}
	return rule, cmp.Or(setTimeouts(rule, ptr.Deref(spec.Timeouts, gatewayv1.HTTPRouteTimeouts{})), setRetry(rule, spec.Retry))
}

func setTimeouts(rule *model.Rule, spec gatewayv1.HTTPRouteTimeouts) error {
	var requestErr, tryErr error
	rule.Timeout, requestErr = duration(spec.Request)
	rule.TryTimeout, tryErr = duration(spec.BackendRequest)
	if rule.Timeout > 0 {
		rule.TryTimeout = min(rule.TryTimeout, rule.Timeout)
	}
	// An explicit timeout, even 0s, says how long the backend may take, so the default idle timeout does not apply.
	rule.Patient = spec.Request != nil || spec.BackendRequest != nil
	return cmp.Or(requestErr, tryErr)
}

func setRetry(rule *model.Rule, spec *gatewayv1.HTTPRouteRetry) (err error) {
	if spec == nil {
		return nil
	}
	attempts := ptr.Deref(spec.Attempts, 1)
	if attempts < 0 || attempts > maxRetries {
		return fmt.Errorf("retry.attempts must be between 0 and %d", maxRetries)
	}
	rule.Retry = &model.Retry{Attempts: uint32(attempts)}
	for _, code := range spec.Codes {
		rule.Retry.Statuses = append(rule.Retry.Statuses, uint32(code))
	}
	rule.Retry.Backoff, err = duration(spec.Backoff)
	return err
}

func duration(text *gatewayv1.Duration) (time.Duration, error) {
	parsed, err := time.ParseDuration(string(ptr.Deref(text, "0s")))
	if err == nil && (parsed < 0 || parsed%time.Millisecond != 0) {
		err = fmt.Errorf("%s must be a whole number of milliseconds and must not be negative", *text)
	}
	return parsed, err
}

// asHTTPRule converts all of a gRPC rule but its matches. Every other field has an equivalent in an HTTP rule.
func asHTTPRule(rule gatewayv1.GRPCRouteRule) gatewayv1.HTTPRouteRule {
	filters := func(specs []gatewayv1.GRPCRouteFilter) (filters []gatewayv1.HTTPRouteFilter) {
		for _, f := range specs {
			filters = append(filters, gatewayv1.HTTPRouteFilter{
				Type:                   gatewayv1.HTTPRouteFilterType(f.Type),
				RequestHeaderModifier:  f.RequestHeaderModifier,
				ResponseHeaderModifier: f.ResponseHeaderModifier,
				RequestMirror:          f.RequestMirror,
			})
		}
		return filters
	}
	converted := gatewayv1.HTTPRouteRule{Name: rule.Name, Filters: filters(rule.Filters), SessionPersistence: rule.SessionPersistence}
	for _, ref := range rule.BackendRefs {
		converted.BackendRefs = append(converted.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref.BackendRef, Filters: filters(ref.Filters)})
	}
	return converted
}
