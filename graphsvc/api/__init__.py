"""The GraphQL schema and the HTTP app. The only package that knows strawberry."""
