package envoy

import (
	"hash/crc32"

	"cel.dev/expr"
	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	xdstypev3 "github.com/cncf/xds/go/xds/type/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const clientCAKey = "gatehouse.dev/client-ca"

// clientCAChecksum is metadata that makes a filter chain change with its CA certificates. Envoy then drains the connections
// whose clients it has verified against the earlier ones.
func clientCAChecksum(ca *model.ClientCA) *structpb.Struct {
	checksum := crc32.ChecksumIEEE([]byte(ca.PEM))
	return &structpb.Struct{Fields: map[string]*structpb.Value{"crc32": structpb.NewNumberValue(float64(checksum))}}
}

// forwardClientCertificate makes Envoy set X-Forwarded-Client-Cert. It removes a client's own header in every case.
func (b *builder) forwardClientCertificate(manager *hcmv3.HttpConnectionManager, tls *model.Termination) {
	if tls == nil || tls.ClientCA == nil || !tls.Settings.ForwardIdentity {
		return
	}
	details := &hcmv3.HttpConnectionManager_SetCurrentClientCertDetails{
		Subject: wrapperspb.Bool(true), Dns: true, Uri: true, Cert: tls.Settings.ForwardCertificate,
	}
	if !tls.ClientCA.Optional {
		manager.ForwardClientCertDetails = hcmv3.HttpConnectionManager_SANITIZE_SET
		manager.SetCurrentClientCertDetails = details
		return
	}
	// Envoy would also describe a certificate that it has accepted without verifying it.
	verified := &xdsmatcherv3.CelMatcher{ExprMatch: celAttribute("connection", "peer_certificate_valid")}
	manager.ForwardClientCertMatcher = firstMatch(b.when(
		&predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_{
			SinglePredicate: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate{
				Input: &xdscorev3.TypedExtensionConfig{Name: "request", TypedConfig: b.pack(&xdsmatcherv3.HttpAttributesCelMatchInput{})},
				Matcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_CustomMatch{
					CustomMatch: &xdscorev3.TypedExtensionConfig{Name: "verified", TypedConfig: b.pack(verified)},
				},
			},
		}},
		&hcmv3.HttpConnectionManager_ForwardClientCertConfig{
			ForwardClientCertDetails:    hcmv3.HttpConnectionManager_SANITIZE_SET,
			SetCurrentClientCertDetails: details,
		}))
}

// celAttribute returns the expression object.field. A CEL matcher takes only a parsed expression.
func celAttribute(object, field string) *xdstypev3.CelExpression {
	operand := &expr.Expr{Id: 1, ExprKind: &expr.Expr_IdentExpr{IdentExpr: &expr.Expr_Ident{Name: object}}}
	return &xdstypev3.CelExpression{CelExprParsed: &expr.ParsedExpr{
		Expr: &expr.Expr{Id: 2, ExprKind: &expr.Expr_SelectExpr{SelectExpr: &expr.Expr_Select{Operand: operand, Field: field}}},
	}}
}
