# Both must print the same status and type, and about the same size.
for agent in 'curl/8.5.0' 'Mozilla/5.0'; do
  curl -sL -A "$agent" -o /dev/null \
    -w '%{http_code} %{content_type} %{size_download}\n' https://acme.example/
done
