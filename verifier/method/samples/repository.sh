gh repo create acme/acme-examples --public --homepage https://acme.example/
